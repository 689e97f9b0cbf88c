//! Lists of tasks. Each is of a context of our own, so that no one else's task is read.

use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::{Run, unexpected};
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::model::Task;
use crate::reply::Reply;
use a2a_evidence_core::card::endpoints::Binding;
use a2a_evidence_core::rules::live;
use jiff::Timestamp;
use serde_json::{Value, json};
use std::collections::HashSet;

/// More than the probe has tasks in one context.
const MOST_PAGES: usize = 8;

pub async fn check_an_empty_context(run: &mut Run<'_>, client: &Client<'_>) {
    let judged = match page(client, json!({"contextId": new_id(), "pageSize": 1})).await {
        Ok(page) if tasks_of(&page).is_empty() => Pass("The page is empty, as it should be.".into()),
        Ok(_) => Fail("The page has tasks of other contexts than the one that was asked for.".into()),
        Err(judged) => judged,
    };
    run.record(&live::LIST, judged);
}

/// For tasks that share a context, and are at rest.
pub async fn check_pages(run: &mut Run<'_>, client: &Client<'_>, tasks: &[&Task]) {
    let judged = match tasks {
        _ if run.has_failed(&live::LIST) => Skip("Tasks cannot be listed.".into()),
        [first, _, ..] if !first.context.is_empty() => {
            pages(client, &first.context, tasks).await.unwrap_or_else(|judged| judged)
        }
        _ => Skip("The agent started no two tasks in one context.".into()),
    };
    run.record(&live::LIST_PAGES, judged);
}

async fn page(client: &Client<'_>, params: Value) -> Result<Value, Judged> {
    if !client.has(Method::ListTasks) {
        return Err(Skip("This is new in v1.0.".into()));
    }
    let reply = client.call(&Call::new(Method::ListTasks, params)).await;
    let Reply::Result(answer) = &reply else { return Err(unexpected(&reply)) };
    // ProtoJSON leaves out an empty list, but a page always has its size.
    let (page, members) = (answer.json(), ["tasks", "nextPageToken", "pageSize"]);
    let is_page = client.channel.plan.binding == Binding::Grpc || members.iter().any(|name| page.get(name).is_some());
    if is_page { Ok(page) } else { Err(Fail(format!("The result is not a page of tasks. {}", reply.describe()))) }
}

pub fn tasks_of(page: &Value) -> &[Value] {
    page["tasks"].as_array().map_or(&[], Vec::as_slice)
}

async fn pages(client: &Client<'_>, context: &str, ours: &[&Task]) -> Result<Judged, Judged> {
    let (mut params, mut ids, mut times) = (json!({"contextId": context, "pageSize": 1}), HashSet::new(), Vec::new());
    let fail = |why: &str| Err(Fail(why.to_owned()));
    for number in 1.. {
        let page = page(client, params.clone()).await?;
        match tasks_of(&page) {
            [] => {}
            [task] if task.get("artifacts").is_some() => {
                return fail("A listed task has `artifacts`, though `includeArtifacts` was not set.");
            }
            [task] if !ids.insert(task["id"].as_str().unwrap_or_default().to_owned()) => {
                return fail("A task is on two pages.");
            }
            [task] => {
                times.extend(task["status"]["timestamp"].as_str().and_then(|time| time.parse::<Timestamp>().ok()))
            }
            _ => return fail("A page has more tasks than its `pageSize`."),
        }
        match page["nextPageToken"].as_str().unwrap_or_default() {
            "" => break,
            _ if number == MOST_PAGES => return fail("The pages do not end."),
            token => params["pageToken"] = token.into(),
        }
    }
    if ours.iter().any(|task| !ids.contains(&task.id)) {
        return fail("A task of this context is on none of its pages.");
    }
    if !times.is_sorted_by(|earlier, later| earlier >= later) {
        return fail("The tasks are not listed with the latest update first.");
    }
    let state = "TASK_STATE_REJECTED";
    let filtered = page(client, json!({"contextId": context, "status": state})).await?;
    if tasks_of(&filtered).iter().any(|task| task["status"]["state"] != state) {
        return fail("A list that is filtered by `status` has a task in another state.");
    }
    Ok(Pass("The pages have each task once, in order, and the filter holds.".into()))
}
