//! One task, seen through each of the agent's interfaces.

use super::run::Judged::{Fail, Pass, Skip};
use super::run::Run;
use super::task::get;
use a2a_evidence_core::rules::live;

/// Looks at the first task that was started through every other interface of its tenant.
pub async fn compare_bindings(runs: &mut [Run<'_>]) {
    let Some(first) = runs.iter().position(|run| run.task.is_some()) else { return };
    let Some((source, id)) = runs[first].client.clone().zip(runs[first].task.clone()) else { return };
    for (_, run) in runs.iter_mut().enumerate().filter(|(index, _)| *index != first) {
        let Some(client) = run.client.clone().filter(|client| client.channel.plan.tenant == source.channel.plan.tenant)
        else {
            continue;
        };
        run.mark = tokio::time::Instant::now();
        // Read before and after, since the task may move on in between.
        let judged = match (get(&source, &id, None).await, get(&client, &id, None).await, get(&source, &id, None).await)
        {
            (Ok(before), Ok(seen), Ok(after))
                if seen.context == before.context && (seen.state == before.state || before.state != after.state) =>
            {
                Pass("A task from the first interface looks the same here.".into())
            }
            (Ok(_), Ok(_), Ok(_)) => Fail("A task from the first interface has another context or state here.".into()),
            (Ok(_), Err(Fail(why)), _)
                if client.channel.wire.has_credentials() == source.channel.wire.has_credentials() =>
            {
                Fail(format!("A task from the first interface cannot be read here. {why}"))
            }
            _ => Skip("The task could not be read through both.".into()),
        };
        run.record(&live::SAME_TASK, judged);
    }
}
