//! Prints each check's outcome and keeps the score.

use anyhow::Result;

#[derive(Default)]
pub struct Report {
    passed: usize,
    failed: usize,
}

impl Report {
    pub fn record(&mut self, name: &str, outcome: Result<()>) {
        match outcome {
            Ok(()) => {
                self.passed += 1;
                println!("ok    {name}");
            }
            Err(error) => {
                self.failed += 1;
                println!("FAIL  {name}: {error:#}");
            }
        }
    }

    /// Prints the last line, and says whether all is well.
    pub fn finish(self) -> bool {
        println!("interop: {} passed, {} failed", self.passed, self.failed);
        self.failed == 0
    }
}
