package connector

import (
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestNoTwoSettingsOfARoleShareAName(t *testing.T) {
	for _, store := range Stores {
		for _, format := range append([]*Format{nil}, store.Formats...) {
			for role := range store.Roles {
				seen := map[string]bool{}
				for _, s := range store.Settings(role, format) {
					if seen[s.Name] {
						t.Errorf("%s as a %s has two settings named %s", store.Name, role, s.Name)
					}
					seen[s.Name] = true
				}
			}
		}
	}
}

func TestEverySettingHasHelpAndAValidDefault(t *testing.T) {
	for _, store := range Stores {
		for _, s := range AllSettings(store.Name) {
			if s.Help == "" {
				t.Errorf("%s: %s has no help", store.Name, s.Name)
			}
			if s.Default == "" {
				continue
			}
			if err := s.Check(s.Default); err != nil {
				t.Errorf("%s: the default of %s: %v", store.Name, s.Name, err)
			}
		}
	}
}

func TestTheManualNamesEverySetting(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	var manual []byte
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, text...)
	}
	for _, store := range Stores {
		for _, s := range AllSettings(store.Name) {
			// A spec writes layout.compression as a key inside layout.
			key := s.Name[strings.LastIndex(s.Name, ".")+1:]
			if !regexp.MustCompile("[`.]" + key + "`|\\b" + key + ":").Match(manual) {
				t.Errorf("the manual does not name the setting %s of %s", s.Name, store.Name)
			}
		}
	}
}

// The generator and every job link this package, so it must not bring a driver with it.
func TestNoDriverIsImported(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	allowed := regexp.MustCompile(`^[a-z/]+$|^golang.org/x/text/|/lookupgen/(internal/|runtime/schema$)`)
	for _, path := range pkg.Imports {
		if !allowed.MatchString(path) {
			t.Errorf("it imports %s", path)
		}
	}
}
