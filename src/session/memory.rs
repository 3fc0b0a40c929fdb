//! How much memory a session takes, and how its operators share it.

use std::fmt;
use std::fs::read_to_string;
use std::path::Path;
use std::sync::LazyLock;

use datafusion::error::Result;
use datafusion::execution::memory_pool::{
    FairSpillPool, GreedyMemoryPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use sysinfo::{MemoryRefreshKind, System};

/// Half of what the process may use, which leaves room for reading files and for results.
pub static DEFAULT_LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = cgroup_limits(Path::new("/sys/fs/cgroup"), &groups);
    (limits.fold(system.total_memory(), u64::min) / 2) as usize
});

/// The limits on the process's control groups and their ancestors. `sysinfo` reads only the
/// root's, which covers containers but not Slurm jobs or systemd units.
fn cgroup_limits(root: &Path, groups: &str) -> impl Iterator<Item = u64> {
    let files =
        groups
            .lines()
            .filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
                ("", group) => Some(("", group, "memory.max")),
                ("memory", group) => Some(("memory", group, "memory.limit_in_bytes")),
                _ => None,
            });
    files.flat_map(move |(controller, group, file)| {
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        groups.filter_map(move |group| {
            read_to_string(root.join(controller).join(group).join(file))
                .ok()?
                .trim()
                .parse()
                .ok()
        })
    })
}

/// Gives DataFusion's spilling operators a quarter of the limit between them. Left to take it all,
/// a sort has none left for the merge by which it spills.
#[derive(Debug)]
pub struct Pool {
    all: GreedyMemoryPool,
    spillers: FairSpillPool,
}

impl Pool {
    pub fn new(limit: usize) -> Self {
        Self {
            all: GreedyMemoryPool::new(limit),
            spillers: FairSpillPool::new(limit / 4),
        }
    }

    fn share_of(&self, reservation: &MemoryReservation) -> Option<&FairSpillPool> {
        reservation.consumer().can_spill().then_some(&self.spillers)
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.all.fmt(f)
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "evalql"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.spillers.register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.spillers.unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        self.all.grow(reservation, bytes);
        self.share_of(reservation)
            .inspect(|share| share.grow(reservation, bytes));
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        self.all.shrink(reservation, bytes);
        self.share_of(reservation)
            .inspect(|share| share.shrink(reservation, bytes));
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        self.all.try_grow(reservation, bytes)?;
        let granted = self
            .share_of(reservation)
            .map_or(Ok(()), |share| share.try_grow(reservation, bytes));
        granted.inspect_err(|_| self.all.shrink(reservation, bytes))
    }

    fn reserved(&self) -> usize {
        self.all.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.all.memory_limit()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn finds_the_limits_of_a_job_and_of_its_parents() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("job/step")).unwrap();
        fs::create_dir_all(root.path().join("memory")).unwrap();
        let files = [
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "4096\n"),
            ("memory/memory.limit_in_bytes", "512\n"),
        ];
        files
            .iter()
            .for_each(|(path, limit)| fs::write(root.path().join(path), limit).unwrap());
        let limits = super::cgroup_limits(
            root.path(),
            "0::/job/step\n3:cpu:/job\n4:memory:/docker/1f\n",
        );
        assert_eq!(limits.collect::<Vec<_>>(), [4096, 512]);
    }
}
