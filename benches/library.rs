//! Times the library for `run.py interfaces`: `library PATH SQL` prints the seconds that a new
//! session takes from the file to the answer. It keeps the system's allocator, as a caller may.

use std::time::Instant;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, sql] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a path and a query of the table t".into());
    };
    let start = Instant::now();
    let session = evalql::Session::new()?;
    session.register_file("t", path).await?;
    session.sql(sql).await?;
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}
