// Package installtest installs the module outside the repository, as users do, and runs the README's
// examples. The native library is the one that pkg-config finds.
package installtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Go fetches only from paths that look like a host's. Git is told that this one is a local folder, and
// is allowed no other protocol.
const repository = "strewn.invalid/strewn"

// A place is a folder to run commands in, with an environment that reaches no network.
type place struct {
	*testing.T
	folder      string
	environment []string
}

func newPlace(t *testing.T) place {
	return place{t, t.TempDir(), append(os.Environ(),
		"GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw", "GOPROXY=off", "GOSUMDB=off", "GOPRIVATE=",
		"GOWORK=off", "CGO_CFLAGS=-O0", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL="+os.DevNull)}
}

func (p place) with(settings ...string) place {
	p.environment = append(append([]string{}, p.environment...), settings...)
	return p
}

func (p place) try(name string, arguments ...string) (string, error) {
	command := exec.Command(name, arguments...)
	command.Dir, command.Env = p.folder, p.environment
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (p place) run(name string, arguments ...string) string {
	p.Helper()
	output, err := p.try(name, arguments...)
	if err != nil {
		p.Fatalf("%s %v: %v\n%s", name, arguments, err, output)
	}
	return output
}

func (p place) failsWith(messages []string, name string, arguments ...string) {
	p.Helper()
	output, err := p.try(name, arguments...)
	for _, message := range messages {
		if err == nil || !strings.Contains(output, message) {
			p.Errorf("%s gave %v, and should fail with %q:\n%s", name, err, message, output)
		}
	}
}

func (p place) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p place) write(name, text string) {
	path := filepath.Join(p.folder, name)
	p.check(os.MkdirAll(filepath.Dir(path), 0o700))
	p.check(os.WriteFile(path, []byte(text), 0o600))
}

func (p place) module() string {
	folder, err := filepath.Abs("../..")
	p.check(err)
	return folder
}

// example returns the README's block of Go that defines a function.
func (p place) example(function string) string {
	readme, err := os.ReadFile("../../README.md")
	p.check(err)
	found := regexp.MustCompile("```go\n([^`]*func " + function + "[(][^`]*)```").FindSubmatch(readme)
	if found == nil {
		p.Fatalf("the README has no %s", function)
	}
	return string(found[1])
}

// newProject is a user's module that holds the example, and takes Strewn from source.
func newProject(t *testing.T, source string) place {
	p := newPlace(t)
	p.write("main.go", p.example("train"))
	p.run("go", "mod", "init", "hello")
	p.run("go", "mod", "edit", "-require=strewn@v0.2.0", "-replace=strewn="+source)
	return p
}

func (p place) runExample() {
	p.Helper()
	p.run("go", "mod", "tidy")
	p.run("go", "build")
	if output := p.run("./hello"); output != "[2 0 1]" {
		p.Errorf("the example printed %q", output)
	}
}

const otherExamples = `package main

import (
	"context"
	"fmt"

	"strewn"
)

func main() { fmt.Println(classify(context.Background()), recommend(context.Background()), strewn.Scope(search)) }
`

func TestTheOtherExamplesOfTheREADME(t *testing.T) {
	p := newProject(t, newPlace(t).module())
	p.write("main.go", otherExamples+p.example("classify")+p.example("recommend")+p.example("search"))
	p.check(os.Symlink(os.Getenv("STREWN_TEST_DATA")+"/model2vec/test-model-float32", p.folder+"/model"))
	want := regexp.MustCompile(`^\[refund\] <nil>\n\[\{teapot [-+.e\d]+\}\] <nil>\nThe market fell\n<nil> <nil> <nil>$`)
	if output := p.run("go", "run", "."); !want.MatchString(output) {
		t.Errorf("the examples printed %q", output)
	}
}

// copyModule returns a folder that holds it under bindings/go.
func copyModule(t *testing.T) place {
	p := newPlace(t)
	p.run("mkdir", "bindings")
	p.run("cp", "-R", p.module(), "bindings/go")
	return p
}

func TestFromAGitURLAndThenFromTheModuleZip(t *testing.T) {
	origin := copyModule(t)
	origin.run("git", "init")
	origin.run("git", "add", ".")
	origin.run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Release")
	origin.run("git", "tag", "bindings/go/v0.2.0")

	const source = repository + ".git/bindings/go@v0.2.0"
	fromGit := newProject(t, source).with("GOPROXY=direct", "GOINSECURE=strewn.invalid", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+origin.folder+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+repository)
	fromGit.runExample()

	// Go has packed the module as a zip file, in a folder that is laid out as a proxy. Unpacking that in
	// the same place spares a second compilation.
	modules, packages := fromGit.run("go", "env", "GOMODCACHE"), filepath.Join(t.TempDir(), "packages")
	fromGit.check(os.Rename(filepath.Join(modules, "cache", "download"), packages))
	fromGit.run("go", "clean", "-modcache")
	newProject(t, source).with("GOPROXY=file://"+packages, "GOMODCACHE="+modules).runExample()
}

func TestFromAFolderAndThenWithAnOlderLibrary(t *testing.T) {
	p := newProject(t, filepath.Join(copyModule(t).folder, "bindings", "go"))
	p.runExample()

	old := newPlace(t)
	old.write("old.c", `const char* stw_version(void) { return "0.0.1"; }`)
	// Without these symbol versions, the loader would refuse it first.
	old.write("old.map", "STREWN_0.1 { global: stw_version; }; STREWN_0.2 {};")
	old.run("cc", "-shared", "-fPIC", "-Wl,--version-script=old.map", "old.c", "-o", "libstrewn.so.0")
	p.with("LD_LIBRARY_PATH="+old.folder).failsWith([]string{"libstrewn is 0.0.1, and this program needs 0.", "meson install"}, "./hello")
}

func TestAMissingOrOldLibraryStopsTheBuildWithTheRemedy(t *testing.T) {
	installed := newPlace(t)
	p := newProject(t, filepath.Join(copyModule(t).folder, "bindings", "go")).
		with("PKG_CONFIG_PATH=", "PKG_CONFIG_LIBDIR="+installed.folder)
	p.failsWith([]string{"strewn.pc", "PKG_CONFIG_PATH"}, "go", "build")

	installed.write("strewn.pc", "Name: strewn\nDescription: old\nVersion: 0.0.1\nCflags: -I"+installed.folder+"\n")
	installed.write("strewn/strewn.h", "#define STW_VERSION_MAJOR 0\n#define STW_VERSION_MINOR 0\n")
	p.failsWith([]string{"This module needs Strewn 0.", "meson install"}, "go", "build")
}
