"""The pool and its workers under SIGKILL, cut links and wrong proofs. scripts/chaos runs it."""
