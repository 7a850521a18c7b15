//! What a restore does to work that was under way when the backup was taken.
//!
//! Any of it may have gone on afterwards, and even a turn that had called no tool yet may have called one. So
//! none of it is taken up again.

use liaison_blocks::Block;
use liaison_platform::{Id, db::Db};
use liaison_proto::conversation::MessageKind;

use super::Ending;
use crate::{
    Conversations,
    error::{Error, Result},
    locked::Locked,
    store::{self, turns::Outcome},
};

const PAGE: i64 = 200;
const NOTICE: &str = "The server was restored from a backup while this was being answered. \
                      What you asked for may have been done, so check before you ask again.";

#[derive(Default)]
pub struct GivenUp {
    pub turns: usize,
    pub operations: usize,
}

impl Conversations {
    /// Whether any turn or operation has not ended.
    pub async fn has_unfinished_work(db: &Db) -> Result<bool> {
        let first = db.read(async |conn| store::scanning::unfinished(conn, Id::from_bytes([0; 16]), 1).await);
        Ok(!first.await?.is_empty())
    }
}

/// Takes every lease away, fails every unfinished turn, and makes every unfinished operation `reconciling`.
pub async fn give_up_unfinished(db: &Db, mut progress: impl FnMut(u64)) -> Result<GivenUp> {
    let (mut total, mut after) = (GivenUp::default(), Id::from_bytes([0; 16]));
    loop {
        let page = db.read(async |conn| store::scanning::unfinished(conn, after, PAGE).await).await?;
        let Some(last) = page.last() else { return Ok(total) };
        after = *last;
        for id in page {
            let given_up = db.write_in_turn(async |tx| {
                let Some(mut locked) = Locked::find(tx, id).await? else { return Ok(GivenUp::default()) };
                let given_up = locked.give_up().await?;
                locked.save().await?;
                Ok::<_, Error>(given_up)
            });
            let GivenUp { turns, operations } = given_up.await?;
            total = GivenUp { turns: total.turns + turns, operations: total.operations + operations };
            progress(1);
        }
    }
}

impl Locked<'_> {
    async fn give_up(&mut self) -> Result<GivenUp> {
        let mut operations = self.under_way(|_| true).await?;
        for operation in &mut operations {
            self.doubt(operation).await?;
        }
        // A parked turn has nothing left to wait for, so it joins the line, and ends with the others.
        for operation in &operations {
            self.resume_if_able(operation.input_seq).await?;
        }
        self.wake_worker();
        self.end_run(Ending::HandedOver).await?;
        let mut turns = 0;
        while let Some(turn) = self.state.turn {
            self.say(MessageKind::Update, turn.input_id, &[Block::plain_text(NOTICE).to_json().into()])
                .await?;
            self.tell_error("restored", false, None).await?;
            self.advance(turn, Outcome::Failed, &[]).await?;
            turns += 1;
        }
        Ok(GivenUp { turns, operations: operations.len() })
    }
}
