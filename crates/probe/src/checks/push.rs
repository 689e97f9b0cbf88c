//! The life of one push configuration.

use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::{Run, unexpected};
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::options::Options;
use crate::reply::{FaultType, Reply};
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::rules::{Rule, live};
use serde_json::{Value, json};

/// `.invalid` never resolves, so the agent is made to contact no one.
const NOWHERE: &str = "https://a2a-evidence.invalid/push";
const AFTER_CREATION: [&Rule; 3] = [&live::PUSH_GET, &live::PUSH_LIST, &live::PUSH_DELETE];

/// One of each method, the reading one first. None can change anything.
pub fn calls_on_an_unknown_task() -> [Call; 4] {
    let (task, config) = (new_id(), new_id());
    [
        Call::new(Method::GetTaskPushNotificationConfig, json!({"taskId": task, "id": config})),
        Call::new(Method::CreateTaskPushNotificationConfig, json!({"taskId": task, "id": config, "url": NOWHERE})),
        Call::new(Method::ListTaskPushNotificationConfigs, json!({"taskId": task})),
        Call::new(Method::DeleteTaskPushNotificationConfig, json!({"taskId": task, "id": config})),
    ]
}

/// 0.3 wraps the configuration.
fn unwrapped(config: &Value) -> &Value {
    config.get("pushNotificationConfig").unwrap_or(config)
}

pub async fn check(run: &mut Run<'_>, client: &Client<'_>, task: &str, options: &Options) {
    go_through_its_life(run, client, task, options).await;
    // Section 3.1.7 lets a configuration end with its task.
    let failed =
        Vec::from_iter(AFTER_CREATION.into_iter().chain([&live::PUSH_CREATE]).filter(|check| run.has_failed(check)));
    if !failed.is_empty() && super::task::get(client, task, None).await.is_ok_and(|task| task.state.is_terminal()) {
        run.skip(&failed, "The task had ended, and its configuration may end with it.");
    }
}

async fn go_through_its_life(run: &mut Run<'_>, client: &Client<'_>, task: &str, options: &Options) {
    if !run.declared.push || run.has_failed(&live::PUSH_PRESENT) {
        run.skip(&[&live::PUSH_CREATE], "The agent has no push notifications.");
        return run.skip(&AFTER_CREATION, "The agent has no push notifications.");
    }
    let (url, wanted_id) = (options.webhook.as_ref().map_or(NOWHERE, |url| url.as_str()), new_id());
    let is_ours = |config: &Value| unwrapped(config)["url"] == url;
    let holds = |reply: &Reply, has_ours: &dyn Fn(&Value) -> bool| -> Judged {
        match reply {
            Reply::Result(answer) if has_ours(&answer.json()) => Pass("The answer has the configuration.".into()),
            Reply::Result(..) => Fail("The answer does not have the configuration's URL.".into()),
            _ => unexpected(reply),
        }
    };

    let created = client
        .call(&Call::new(
            Method::CreateTaskPushNotificationConfig,
            json!({"taskId": task, "id": wanted_id, "url": url}),
        ))
        .await;
    let Reply::Result(config) = &created else {
        let is_url_refused = options.webhook.is_none() && created.could_be(FaultType::InvalidRequest);
        let judged = if is_url_refused {
            Skip(format!("{} {}", Advice::GiveWebhook, created.describe()))
        } else {
            unexpected(&created)
        };
        run.record(&live::PUSH_CREATE, judged);
        return run.skip(&AFTER_CREATION, "No configuration was created.");
    };
    run.record(&live::PUSH_CREATE, holds(&created, &is_ours));

    let names = json!({"taskId": task, "id": unwrapped(&config.json())["id"].as_str().unwrap_or(&wanted_id)});
    let get = Call::new(Method::GetTaskPushNotificationConfig, names.clone());
    run.record(&live::PUSH_GET, holds(&client.call(&get).await, &is_ours));

    let listed = client.call(&Call::new(Method::ListTaskPushNotificationConfigs, json!({"taskId": task}))).await;
    let lists_ours = |list: &Value| {
        list.get("configs").unwrap_or(list).as_array().is_some_and(|configs| configs.iter().any(is_ours))
    };
    run.record(&live::PUSH_LIST, holds(&listed, &lists_ours));

    let delete = Call::new(Method::DeleteTaskPushNotificationConfig, names);
    let judged = match client.call(&delete.clone().as_cleanup()).await {
        Reply::Result(..) => match client.call(&get).await {
            Reply::Result(config) if is_ours(&config.json()) => Fail("The configuration can still be read.".into()),
            Reply::Unreachable(failure) => Skip(format!("The deletion could not be confirmed. {failure}")),
            _ => match client.call(&delete).await {
                again if again.is_a_server_error() => {
                    Fail(format!("To delete it again must do no harm. {}", again.describe()))
                }
                _ => Pass("The configuration is gone.".into()),
            },
        },
        reply => unexpected(&reply),
    };
    run.record(&live::PUSH_DELETE, judged);
}
