//! Every integration test, in one binary, since each binary links the whole engine.

mod files;
