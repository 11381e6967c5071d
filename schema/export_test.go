package schema

// FunctionsSQL lets tests install today's functions as those of a later version.
var FunctionsSQL = functionsSQL
