package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// bashCompletion takes the commands, and a case for the flags of each. Anything else is completed as a file.
const bashCompletion = `_lookupgen() {
	local word=${COMP_WORDS[COMP_CWORD]} choices=
	if [ "$COMP_CWORD" = 1 ]; then
		choices='%s'
	elif [ "${word#-}" != "$word" ]; then
		case ${COMP_WORDS[1]} in
%s		esac
	fi
	COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _lookupgen lookupgen
`

func (c *completionCommand) Run(parsed *kong.Context) error {
	var names []string
	var cases, fish strings.Builder
	for _, command := range parsed.Model.Children {
		flags := "--help"
		fmt.Fprintf(&fish, "complete -c lookupgen -n __fish_use_subcommand -f -a %s -d %q\n", command.Name,
			command.Help)
		for _, flag := range command.Flags {
			flags += " --" + flag.Name
			fmt.Fprintf(&fish, "complete -c lookupgen -n '__fish_seen_subcommand_from %s' -l %s -d %q\n", command.Name,
				flag.Name, flag.Help)
		}
		names = append(names, command.Name)
		fmt.Fprintf(&cases, "\t\t%s) choices='%s' ;;\n", command.Name, flags)
	}
	bash := fmt.Sprintf(bashCompletion, strings.Join(names, " "), &cases)
	_, err := fmt.Print(map[string]string{
		"bash": bash, "zsh": "autoload -U +X bashcompinit && bashcompinit\n" + bash, "fish": fish.String(),
	}[c.Shell])
	return err
}
