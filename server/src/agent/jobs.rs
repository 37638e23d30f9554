//! Background jobs: showing their output, stopping them, and telling the model about them.

use anyhow::{Context, Result};

use super::{NO_TURN, Session, session::JOB_CLOSED};
use crate::{log::record::Job, protocol::JobOutput};

fn logged(session: &Session, number: u64) -> Result<Job> {
    session.log.conversation().jobs.get(number).cloned().with_context(|| format!("There is no job {number}."))
}

pub fn output(session: &Session, number: u64) -> Result<JobOutput> {
    let (job, text) = (logged(session, number)?, session.jobs.recent_output(number).unwrap_or_default());
    Ok(JobOutput { text: session.log.masked(&text), ended: job.ended })
}

pub async fn stop(session: &Session, number: u64) -> Result<()> {
    logged(session, number)?;
    session.jobs.stop(number, "stopped by the user").await;
    Ok(())
}

/// Tells the model of the jobs that have ended, and of those that it may have forgotten.
pub(super) fn tell(session: &Session, turn: u64) -> Result<()> {
    let news = session.log.conversation().jobs.news(|number| session.jobs.has_told_end(number));
    news.map_or(Ok(()), |note| session.log.append(turn, note))
}

/// Logs an end for each job that was running when the previous process was killed.
pub(super) fn recover(session: &Session) -> Result<()> {
    let running: Vec<Job> = session.log.conversation().jobs.running().cloned().collect();
    for job in running {
        session.log.append(NO_TURN, Job { ended: Some(JOB_CLOSED.to_owned()), ..job })?;
    }
    Ok(())
}
