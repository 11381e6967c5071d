package schema

// These let tests install today's functions as those of a later version.
var TablesSQL, FunctionsSQL = tablesSQL, functionsSQL
