//! What the drivers share.

use std::time::Instant;

use anyhow::Result;

/// Makes `calls` calls from `in_flight` tasks, after a short warm-up, and gives their rate.
pub async fn calls_a_second<Call>(
    calls: usize,
    in_flight: usize,
    call: impl Fn() -> Call + Clone + Send + 'static,
) -> Result<f64>
where
    Call: Future<Output = Result<()>> + Send,
{
    let mut rate = 0.0;
    for each in [10, calls / in_flight] {
        let start = Instant::now();
        let task = |_| {
            let call = call.clone();
            tokio::spawn(async move {
                for _ in 0..each {
                    call().await?;
                }
                anyhow::Ok(())
            })
        };
        for task in (0..in_flight).map(task).collect::<Vec<_>>() {
            task.await??;
        }
        rate = (each * in_flight) as f64 / start.elapsed().as_secs_f64();
    }
    Ok(rate)
}
