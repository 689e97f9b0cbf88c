//! Wrong invocations, and output that cannot be written.

use crate::support::*;
use std::process::Stdio;

#[test]
fn a_wrong_invocation_is_exit_2() {
    Run::new("scan").gets_refused("TARGET");
    scan("").gets_refused("empty");
    scan("ftp://example.com/card.json").gets_refused("not supported");
    scan("-").flags("--fail-on severe").gets_refused("critical");
    scan("-").flags("--accept-profile sdk").gets_refused("sdk-v1");
    scan("-").flags("--timeout 0").gets_refused("seconds");
    scan("-").flags("--output report.json").gets_refused("FORMAT=PATH");
    scan("-").policy("\n").gets_refused("empty");
    scan("-").flags("--policy strikt").gets_refused("strict");
    scan("-").file("--ca-cert", "ca.pem", "hello").gets_refused("no PEM certificate");
    scan("https://127.0.0.1:1").flags("--url https://127.0.0.1:2").gets_refused("local card");
    Run::new("explain field-mising").gets_refused("`field-missing`");
}

#[test]
fn outputs_are_checked_before_any_request_and_never_replace_an_input() {
    let (server, sandbox) = (Server::https(), Sandbox::new());
    scan(server.url("")).flags("--output json=absent/report.json").gets_refused("folder does not exist");
    scan(server.url("")).flags("--output json=r --output html=./r").gets_refused("two outputs");
    assert_eq!(server.connections(), 0);
    sandbox.write("card.json", card().to_string());
    sandbox.run("scan card.json --output json=./card.json").gets_refused("overwritten");
    assert_eq!(sandbox.read("card.json"), card().to_string());
}

#[test]
fn an_output_file_is_replaced_whole_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.write("card.json", "{}").write("out/report.json", "old ".repeat(100_000));
    let mut old_reader = std::fs::File::open(sandbox.path("out/report.json")).unwrap();
    let outcome = sandbox.run("scan card.json --output json=out/report.json").json().exits(1);
    assert_eq!(sandbox.read("out/report.json"), outcome.stdout);
    assert_eq!(std::io::read_to_string(&mut old_reader).unwrap().len(), 400_000);
    assert_eq!(std::fs::read_dir(sandbox.path("out")).unwrap().count(), 1);
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    for (line, code) in [("scan card.json --format html", 1), ("rules", 0), ("completions bash", 0)] {
        let mut run = Sandbox::new().write("card.json", "{}").run(line);
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = run.command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(code), &b""[..]));
    }
}

#[test]
fn no_policy_is_picked_up_from_the_working_folder() {
    let sandbox = Sandbox::new();
    for name in ["default", "policy.toml", "a2a-evidence.toml", "policy/default.toml"] {
        sandbox.write(name, "fail_on = \"none\"");
    }
    sandbox.run("scan -").stdin("{}").json().exits(1);
    sandbox.run("scan - --policy default").stdin("{}").json().exits(1);
}

#[test]
fn help_and_man_pages_describe_each_command() {
    let sandbox = Sandbox::new();
    sandbox.run("man pages").text().exits(0);
    assert!(sandbox.read("pages/a2a-evidence-scan.1").contains(r"\-\-require\-signature"));
    assert!(sandbox.run("scan --help").text().stdout.starts_with("Inspect cards."));
}
