//! A progress bar with the time left, or plain lines where there is no terminal.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use bioexpl_study::Progress;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::say;

const LINE_INTERVAL: Duration = Duration::from_secs(15);

pub struct Display {
    bar: ProgressBar,
    started: Instant,
    last_line: Mutex<Instant>,
}

impl Display {
    pub fn new() -> anyhow::Result<Self> {
        // A message of fixed width keeps the bar from jumping.
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg:15}")?;
        let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { bar, started: Instant::now(), last_line: Mutex::new(Instant::now()) })
    }

    pub fn show(&self, Progress { done, total }: Progress) {
        // Work arrives in uneven pieces, so the mean rate predicts better than indicatif's recent one.
        let left = match done {
            0 => "starting".to_owned(),
            _ => {
                let left = self.started.elapsed().mul_f64((total - done) as f64 / done as f64);
                format!("{} left", HumanDuration(left.max(Duration::from_secs(1))))
            }
        };
        self.bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        if let Ok(mut last_line) = self.last_line.lock()
            && self.bar.is_hidden()
            && last_line.elapsed() >= LINE_INTERVAL
        {
            *last_line = Instant::now();
            say(format_args!("{}% done, {left}", 100 * done / total.max(1)));
        }
        self.bar.set_message(left);
    }
}
