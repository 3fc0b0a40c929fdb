//! Paths and file dialects into tables.
