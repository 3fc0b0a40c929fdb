//! Servers that die or are missing, and clients that leave.

use evalql::Session;

use crate::harness::{Cluster, Ladder, until};

const PAIRS: u64 = 1_500_000;

#[tokio::test(flavor = "multi_thread")]
async fn the_work_of_a_killed_executor_is_done_again() {
    let ladder = Ladder::new(PAIRS, "csv").await;
    for is_grouped in [false, true] {
        let mut cluster = Cluster::start(2);
        let session = cluster.session();
        let victim = &mut cluster.executors[0];
        let query = ladder.check(&session, is_grouped);
        tokio::pin!(query);
        tokio::select! {
            _ = &mut query => panic!("the query ended before the executor had any part in it"),
            () = until(|| victim.has_rows()) => victim.kill(),
        }
        query.await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn losing_every_executor_or_the_scheduler_is_an_error() {
    let ladder = Ladder::new(PAIRS, "parquet").await;
    for victim in ["executor", "scheduler"] {
        let mut cluster = Cluster::start(1);
        let session = cluster.session();
        let kill = async {
            until(|| cluster.executors[0].has_rows()).await;
            match victim {
                "executor" => cluster.executors[0].kill(),
                _ => cluster.scheduler.kill(),
            }
        };
        let error = tokio::join!(ladder.check(&session, false), kill)
            .0
            .unwrap_err();
        assert!(error.contains(victim), "{error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn shuffled_rows_are_removed_whether_a_job_ends_or_is_dropped() {
    let cluster = Cluster::start(1);
    let (session, executor) = (cluster.session(), &cluster.executors[0]);
    Ladder::new(5, "csv")
        .await
        .check(&session, true)
        .await
        .unwrap();
    until(|| !executor.has_rows()).await;

    let ladder = Ladder::new(PAIRS, "parquet").await;
    tokio::select! {
        _ = ladder.check(&session, false) => panic!("the query ended too soon"),
        () = until(|| executor.bytes() > 1 << 20) => {}
    }
    // The last task may have begun its file since, which waits for the executor's sweep.
    until(|| executor.bytes() < 4096).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_missing_server_is_named() {
    let (mut cluster, ladder) = (Cluster::start(0), Ladder::new(5, "csv").await);
    let error = ladder.check(&cluster.session(), false).await.unwrap_err();
    assert!(error.contains("has no executor; start one with"), "{error}");

    cluster.scheduler.kill();
    let error = ladder.check(&cluster.session(), false).await.unwrap_err();
    assert!(
        error.starts_with(&format!("cannot reach a scheduler at {}", cluster.address)),
        "{error}"
    );
}

#[test]
fn a_wrong_address_is_refused() {
    let session = Session::new().unwrap();
    for address in [
        "localhost:1",
        "http://localhost",
        "df://",
        "df://localhost?partitions=0",
        "df://a:b@localhost",
    ] {
        let error = evalql_cluster::connect(&session, address).unwrap_err();
        assert!(error.to_string().contains("df://host:port"), "{error}");
    }
}
