package main

import (
	"regexp"
	"strings"
)

// A definition is one function or view, as the source spells it.
type definition struct {
	kind      string // "function" or "view"
	name      string
	signature string // how DROP names it
	text      string
}

// The source starts each definition on a line of its own, and quotes bodies with $$.
var (
	definitionPattern = regexp.MustCompile(`(?ms)^create or replace (?:` +
		`(function) booking\.(\w+)\((.*?)\)\s+(?:returns|language)\b.*?\$\$.*?\$\$;|(view) booking\.(\w+) .*?;$)`)
	typePattern = regexp.MustCompile(`(?m)^create type (booking\.\w+)`)
)

func definitions(sql string) (all []definition) {
	for _, m := range definitionPattern.FindAllStringSubmatch(sql, -1) {
		if m[1] == "" {
			all = append(all, definition{kind: m[4], name: m[5], signature: "booking." + m[5], text: m[0]})
		} else {
			all = append(all, definition{kind: m[1], name: m[2], signature: "booking." + m[2] + "(" + inputTypes(m[3]) + ")", text: m[0]})
		}
	}
	return all
}

// inputTypes reduces a list of parameters, each "[out|inout] name type [default value]", to the types that identify a function.
func inputTypes(parameters string) string {
	var types []string
	for parameter := range strings.SplitSeq(parameters, ",") {
		words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(parameter), "inout "))
		if len(words) > 1 && words[0] != "out" {
			types = append(types, words[1])
		}
	}
	return strings.Join(types, ", ")
}

func createdTypes(sql string) (names []string) {
	for _, m := range typePattern.FindAllStringSubmatch(sql, -1) {
		names = append(names, m[1])
	}
	return names
}
