//! The ledger's promise: whatever file text a request shows is in the file now, or is followed by a notice that takes
//! it back.

mod judge;
mod random;
