//! What the benchmarks find.

use std::time::Instant;

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Figures(pub Vec<Figure>);

/// Less is better in every unit.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Figure {
    pub name: String,
    pub unit: String,
    pub ours: f64,
    pub baseline: Option<f64>,
}

impl Figures {
    pub fn compare(&mut self, name: impl Into<String>, unit: &str, ours: f64, baseline: f64) {
        self.add(Figure { name: name.into(), unit: unit.into(), ours, baseline: Some(baseline) });
    }

    pub fn state(&mut self, name: impl Into<String>, unit: &str, ours: f64) {
        self.add(Figure { name: name.into(), unit: unit.into(), ours, baseline: None });
    }

    pub fn add(&mut self, figure: Figure) {
        let Figure { name, unit, ours, baseline } = &figure;
        let beside = baseline.map(|baseline| match baseline / ours {
            ratio if ratio >= 1.0 => format!(" beside {baseline:10.3}: {ratio:.2} times less"),
            ratio => format!(" beside {baseline:10.3}: {:.2} times as much", 1.0 / ratio),
        });
        eprintln!("{name:72} {ours:10.3} {unit:5}{}", beside.unwrap_or_default());
        let rounded = |x: f64| format!("{x:.3e}").parse().unwrap_or(x);
        let figure =
            Figure { ours: rounded(figure.ours), baseline: figure.baseline.map(rounded), ..figure };
        match self.0.iter_mut().find(|known| known.name == figure.name) {
            Some(known) => *known = figure,
            None => self.0.push(figure),
        }
    }
}

/// What some work gives, and its milliseconds.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed().as_secs_f64() * 1e3)
}

/// The least milliseconds of so many runs.
pub fn best_of<T>(runs: usize, mut work: impl FnMut() -> anyhow::Result<T>) -> anyhow::Result<f64> {
    (0..runs).try_fold(f64::INFINITY, |best, _| {
        let (result, time) = timed(&mut work);
        result.map(|_| best.min(time))
    })
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
