//! `larder stats`: once, as it changes, or for Prometheus.

use crate::escape;
use crate::failure::Outcome;
use crate::output::{Output, bytes, time};
use crate::stores::Summary;
use clap::Args;
use larder::{Stats, Store};
use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

#[derive(Args)]
pub struct ShowStats {
    /// Go on printing a line of rates, each second or as often as given
    #[arg(long, value_name = "TIME", num_args = 0..=1, default_missing_value = "1s")]
    #[arg(value_parser = parse_interval)]
    watch: Option<Duration>,
    /// Print Prometheus' text format
    #[arg(long, conflicts_with_all = ["watch", "json"])]
    prometheus: bool,
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    larder::parse_duration(text).ok_or("give a time above zero, such as 5 or 500ms")
}

impl ShowStats {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        match self.watch {
            Some(interval) => watch(store, interval, output),
            None if self.prometheus => prometheus(&Summary::of(store)?, output),
            None if output.wants_json => output.json(&Summary::of(store)?),
            None => table(Summary::of(store)?, output),
        }
    }
}

fn is_bytes(name: &str) -> bool {
    matches!(name, "size" | "committed" | "used" | "available") || name.ends_with("_bytes")
}

fn hit_rate(hits: u64, misses: u64) -> Option<String> {
    let reads = hits as f64 + misses as f64;
    (reads > 0.0).then(|| format!("{:.1}%", 100.0 * hits as f64 / reads))
}

fn table(summary: Summary, output: &mut Output) -> Outcome {
    let Summary { name, path, owner, processes, stats } = summary;
    let mut rows = vec![
        ["store".into(), name],
        ["path".into(), escape::word(path.as_bytes()).into()],
        ["owner".into(), owner],
        ["processes".into(), processes.to_string()],
    ];
    for (name, figure) in stats.fields() {
        let shown = match name {
            _ if is_bytes(name) => bytes(figure),
            _ if name.ends_with("_at_ms") => time(figure),
            _ => figure.to_string(),
        };
        rows.push([name.trim_end_matches("_ms").replace('_', " "), shown]);
        if name == "misses" {
            rows.extend(hit_rate(stats.hits, stats.misses).map(|rate| ["hit rate".into(), rate]));
        }
    }
    output.table(rows.iter())
}

fn watch(store: &Store, interval: Duration, output: &mut Output) -> Outcome {
    let line = |cells: [&str; 8]| cells.map(|cell| format!("{cell:>11}")).join(" ");
    let (mut before, mut since) = (store.stats()?, Instant::now());
    if !output.wants_json {
        let heading = [
            "UTC",
            "READS/S",
            "HIT RATE",
            "WRITES/S",
            "EVICTIONS/S",
            "ENTRIES",
            "USED",
            "PROCESSES",
        ];
        writeln!(output, "{}", line(heading))?;
    }
    loop {
        output.flush()?;
        std::thread::sleep(interval);
        let summary = Summary::of(store)?;
        let (now, seconds) = (summary.stats, since.elapsed().as_secs_f64());
        // Counts start again after a reset, and in a store's successor.
        let rise = |count: fn(&Stats) -> u64| {
            let rise = count(&now).checked_sub(count(&before));
            rise.filter(|_| now.started_at_ms == before.started_at_ms).unwrap_or(count(&now))
        };
        let rate = |count: u64| format!("{:.0}", count as f64 / seconds);
        let (hits, misses) = (rise(|stats| stats.hits), rise(|stats| stats.misses));
        if output.wants_json {
            output.json(&summary)?;
        } else {
            let cells = [
                &humantime::format_rfc3339_seconds(SystemTime::now()).to_string()[11..19],
                &rate(hits.saturating_add(misses)),
                &hit_rate(hits, misses).unwrap_or("-".into()),
                &rate(rise(|stats| stats.writes)),
                &rate(rise(|stats| stats.evictions)),
                &now.entries.to_string(),
                &bytes(now.used),
                &summary.processes.to_string(),
            ];
            writeln!(output, "{}", line(cells))?;
        }
        (before, since) = (now, Instant::now());
    }
}

fn prometheus(summary: &Summary, output: &mut Output) -> Outcome {
    // A store's name has nothing that a label would have to escape.
    let store = &summary.name;
    let mut metric = |name: &str, kind: &str, help: &str, value: &dyn std::fmt::Display| {
        writeln!(output, "# HELP larder_{name} {help}\n# TYPE larder_{name} {kind}")?;
        writeln!(output, "larder_{name}{{store=\"{store}\"}} {value}")
    };
    metric("processes", "gauge", "Living processes that are attached.", &summary.processes)?;
    for ((name, figure), help) in summary.stats.fields().zip(Stats::DESCRIPTIONS) {
        let help = help.trim();
        if name == "started_at_ms" {
            metric("start_time_seconds", "gauge", "When the store was created.", &(figure / 1000))?;
        } else if Stats::COUNTERS.contains(&name) {
            metric(&format!("{name}_total"), "counter", help, &figure)?;
        } else if is_bytes(name) {
            metric(&format!("{}_bytes", name.trim_end_matches("_bytes")), "gauge", help, &figure)?;
        } else {
            metric(name, "gauge", help, &figure)?;
        }
    }
    Ok(())
}
