//! What `--resume` and `merge` believe of earlier runs.

use crate::support::*;

/// A finished run over three served cards, in `run.jsonl`.
struct Earlier {
    server: Server,
    sandbox: Sandbox,
}

impl Earlier {
    fn new() -> Self {
        let earlier = Self { server: Server::https(), sandbox: Sandbox::new() };
        let url = |number| earlier.server.serve(&format!("/{number}.json"), &card()).url(&format!("/{number}.json\n"));
        earlier.sandbox.write("list.txt", (0..3).map(url).collect::<String>());
        earlier.resume().text().exits(0).never_says("Reused");
        earlier
    }

    fn resume(&self) -> Run {
        self.sandbox.run("scan --allow-private --per-host 1 --targets list.txt --resume run.jsonl").trusting()
    }

    /// Leaves the first two lines, as an interruption would.
    fn interrupt(&self, edit: impl Fn(&mut Value)) {
        let line = |line: &str| {
            let mut report = serde_json::from_str(line).unwrap();
            edit(&mut report);
            format!("{report}\n")
        };
        self.sandbox.write("run.jsonl", self.sandbox.read("run.jsonl").lines().take(2).map(line).collect::<String>());
    }

    fn lines(&self) -> usize {
        self.sandbox.read("run.jsonl").lines().count()
    }
}

#[test]
fn a_finished_run_is_not_continued() {
    let earlier = Earlier::new();
    earlier.server.serve("/0.json", &json!({})).reply("/1.json", Reply::status(503));
    earlier.resume().text().exits(1).says("Reused 0 of 3");
    // An incomplete target does not keep the run open, and neither does a longer list.
    earlier.server.serve("/0.json", &card()).serve("/1.json", &card()).serve("/2.json", &json!({}));
    earlier
        .sandbox
        .write("list.txt", earlier.sandbox.read("list.txt") + &earlier.server.serve("/3.json", &card()).url("/3.json"));
    earlier.resume().text().exits(1).says("Reused 0 of 4");
    assert_eq!(earlier.lines(), 4);
}

#[test]
fn only_recent_reports_are_reused() {
    for (hours, reused) in [(-23, "Reused 2 reports"), (-25, "Reused 0"), (2, "Reused 0")] {
        let (earlier, time) = (Earlier::new(), jiff::Timestamp::now() + jiff::SignedDuration::from_hours(hours));
        earlier.interrupt(|report| report["source"]["retrievedAt"] = json!(time));
        earlier.resume().text().exits(0).says(reused);
        assert_eq!(earlier.lines(), 3);
    }
}

#[test]
fn a_changed_flag_drops_no_report_before_it_has_a_new_one() {
    let earlier = Earlier::new();
    earlier.server.reply("/1.json", Reply::never());
    let mut child = earlier.resume().flags("--require-signature --format jsonl").start_and_read_lines(1);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(earlier.lines(), 4);
    earlier.server.serve("/1.json", &card());
    earlier.resume().flags("--require-signature").text().exits(1).says("Reused 1 report of 3");
    earlier.sandbox.run("merge run.jsonl").text().exits(1).says("3 failed");
}

#[test]
fn a_line_that_contradicts_itself_is_refused() {
    let doctored: [fn(&mut Value); 5] = [
        |report| report["decision"] = json!("fail"),
        |report| report["findings"][0]["blocking"] = json!(true),
        |report| report["findings"][0]["severity"] = json!("high"),
        |report| report["policy"]["requireSignature"] = json!(true),
        |report| report["signature"]["verdict"] = json!("verified"),
    ];
    for edit in doctored {
        let earlier = Earlier::new();
        earlier.interrupt(|report| {
            report["findings"][0]["advisory"] = json!(false);
            edit(report);
        });
        earlier.resume().gets_refused("line 1 contradicts itself");
        earlier.sandbox.run("merge run.jsonl").gets_refused("line 1 contradicts itself");
    }
}

#[test]
fn merge_says_how_far_apart_its_reports_were_made() {
    let earlier = Earlier::new();
    let day =
        |report: &Value| if report["fleet"]["index"] == 0 { "2026-01-01T00:00:00Z" } else { "2026-01-04T01:00:00Z" };
    earlier.interrupt(|report| report["source"]["retrievedAt"] = json!(day(report)));
    earlier.sandbox.run("merge run.jsonl").text().says("3 days apart").says("2026-01-01");
}
