use rayon::iter::{ParallelBridge, ParallelIterator};

/// Where a call runs. The result has the same bits either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Threads {
    /// On the calling thread.
    #[default]
    One,
    /// On the current rayon pool: the global one, or the one whose `install` surrounds the call.
    Pool,
}

impl Threads {
    /// Stays on the calling thread when waking the pool would take longer than the work.
    pub(crate) fn for_products(self, multiplications: usize) -> Self {
        let worthwhile = self == Self::Pool && multiplications >= 1 << 21 && rayon::current_num_threads() > 1;
        if worthwhile { Self::Pool } else { Self::One }
    }

    /// Runs independent tasks. The calling thread works in `workspace`; pool threads make their own.
    pub(crate) fn for_each<Task: Send, Workspace: Default>(
        self,
        tasks: impl Iterator<Item = Task> + Send,
        workspace: &mut Workspace,
        run: impl Fn(&mut Workspace, Task) + Send + Sync,
    ) {
        match self {
            Self::One => tasks.for_each(|task| run(workspace, task)),
            Self::Pool => tasks.par_bridge().for_each_init(Workspace::default, run),
        }
    }
}
