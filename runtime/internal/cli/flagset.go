package cli

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/internal/spelling"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// settingFlag is the flag of one setting. A table that is read twice has two sets of values.
type settingFlag struct {
	name    string
	setting *setting.Setting
	values  []setting.Values
	given   bool
	// readsFiles is set for the path of a table that is read.
	readsFiles bool
}

func (f *settingFlag) String() string { return "" }

func (f *settingFlag) Set(text string) error {
	if f.given && f.readsFiles && text != f.values[0][f.setting.Name][0] {
		return errors.New(
			"it is given twice, and only one would be read; several files take a glob, such as '{a,b}.csv'")
	}
	for _, values := range f.values {
		if !f.given || !f.setting.List {
			values[f.setting.Name] = nil
		}
		values[f.setting.Name] = append(values[f.setting.Name], text)
	}
	f.given = true
	return nil
}

// flagSet keeps its flags in the order of the help.
type flagSet struct {
	*flag.FlagSet
	help     strings.Builder
	settings []*settingFlag
	tables   []string
	// params has the operand of each --param.
	params []string
	// hasParams is set if the job declares any.
	hasParams bool
}

func (s *flagSet) describe(name, usage, shown string) {
	operand, usage := flag.UnquoteUsage(&flag.Flag{Usage: usage, Value: s.Lookup(name).Value})
	if shown != "" {
		usage += " [" + shown + "]"
	}
	fmt.Fprintf(&s.help, "  --%s %s\t%s\n", name, strings.ToUpper(operand), usage)
}

func (s *flagSet) addSetting(name string, definition *setting.Setting, values setting.Values) *settingFlag {
	if known := s.Lookup(name); known != nil {
		f := known.Value.(*settingFlag)
		f.values = append(f.values, values)
		return f
	}
	f := &settingFlag{name: name, setting: definition, values: []setting.Values{values}}
	s.Var(f, name, "")
	s.settings = append(s.settings, f)
	shown := definition.Default
	if inSpec := values[definition.Name]; inSpec != nil {
		shown = strings.Join(inSpec, " ")
	}
	s.describe(name, definition.Help, shown)
	return f
}

func (s *flagSet) addNumber(name, usage, shown string, into *int, parse func(string) (int, error), most int) {
	*into, _ = parse(shown)
	s.Func(name, "", func(text string) (err error) {
		*into, err = parse(text)
		if *into > most {
			return fmt.Errorf("it is over the limit of %d", most)
		}
		return err
	})
	s.describe(name, usage, shown)
}

// direction says whether a job reads a table or writes it.
type direction bool

const isRead, isWritten direction = true, false

// addTable adds a flag for each setting that a table's store takes.
func (s *flagSet) addTable(table *schema.Table, definitions []*setting.Setting, used direction) {
	if table.Settings == nil {
		table.Settings = setting.Values{}
	}
	if !slices.Contains(s.tables, table.Name) {
		s.tables = append(s.tables, table.Name)
		s.help.WriteString("\t\n")
	}
	for _, definition := range definitions {
		added := s.addSetting(flagName(table.Name)+"."+definition.Name, definition, table.Settings)
		isPath := definition == connector.Path.Setting || definition == connector.ObjectPath.Setting
		added.readsFiles = used == isRead && isPath
	}
}

// outsideGroup leaves out the settings of a group, which only the stream can be in.
func outsideGroup(definitions []*setting.Setting) []*setting.Setting {
	return slices.DeleteFunc(slices.Clone(definitions), func(s *setting.Setting) bool {
		return s == connector.Group.Setting || s == connector.SessionTimeout.Setting
	})
}

// flagName returns a table's name without what the name of a flag cannot hold.
func flagName(table string) string {
	name := strings.ReplaceAll(table, "=", "%3D")
	if rest, found := strings.CutPrefix(name, "-"); found {
		return "%2D" + rest
	}
	return name
}

// resolve expands and checks the value of every setting.
func (s *flagSet) resolve(params setting.Params, from *setting.Environment) error {
	for _, each := range s.settings {
		for _, values := range each.values {
			if err := each.setting.Resolve(values, params, from); err != nil && values[connector.Frame.Name] == nil {
				return setting.Misusef("--%s: %v", each.name, err)
			}
		}
	}
	for _, each := range s.settings {
		for _, values := range each.values {
			if fault, err := connector.CheckText(values); fault == each.setting {
				return setting.Misusef("--%s: %v", each.name, err)
			}
		}
	}
	return nil
}

// hint suggests the flag that an unknown one is closest to.
func (s *flagSet) hint(err error) string {
	unknown, found := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if strings.HasSuffix(unknown, "."+connector.FileFormat.Name) {
		return "; a format shapes the code, so change it in the spec and build again"
	}
	if unknown == "profile" {
		return "; a profile shapes the code, so give that flag to lookupgen build"
	}
	var names []string
	s.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	if closest := spelling.Closest(unknown, names); found && closest != "" {
		return "; did you mean --" + closest + "?"
	}
	if found && s.hasParams {
		return "; a parameter is given as --param " + unknown + "=VALUE, and --help lists the flags"
	}
	return "; --help lists the flags"
}
