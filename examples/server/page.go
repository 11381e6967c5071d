package main

import (
	"cmp"
	"embed"
	"mime"
	"net/http"
	"path"
)

//go:embed page
var pageFiles embed.FS

func servePage(w http.ResponseWriter, r *http.Request) error {
	name := cmp.Or(r.PathValue("file"), "index.html")
	data, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		return errNoRoute
	}
	w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	_, _ = w.Write(data) // if this fails, nobody is left to tell
	return nil
}
