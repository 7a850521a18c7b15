//! The migration that gives turns their ids. `tests/stored` covers a parked turn, on both databases.

use liaison_platform::{
    args,
    bus::Bus,
    db::{Db, Location, Result, Schema},
};
use liaison_types::Id;

use crate::{SCHEMA, domain::turn::TurnState};

/// Release 0.1.0 had two migrations.
const RELEASED: Schema = Schema { migrations: SCHEMA.migrations.split_at(2).0, ..SCHEMA };

#[tokio::test]
async fn a_running_turn_and_those_around_it_go_on_after_the_upgrade() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::Sqlite(folder.path().join("liaison.db"));
    let open =
        async |schema| Db::open(&location, &[liaison_platform::SCHEMA, schema], Bus::local()).await.unwrap();
    let (id, lease, inputs) = (Id::sorted(), Id::random(), [(); 4].map(|()| Id::sorted()));

    let old = open(RELEASED).await;
    let filled = old.write(async |tx| -> Result<_> {
        // The statements start in lower case, so that they are not taken for the present schema's.
        let sql = "insert into conversations (id, org, kind, in_staff_group, created_at, updated_at, waiting_turns,
                       input_id, input_seq, steps, shown_steps, direct, lease, stop_requested, outputs, tasks)
                   values ($1, 'shop', 'support', false, 0, 0, 1, $2, 3, 1, 0, false, $3, false, 5, 0)";
        tx.execute(sql, args![id, inputs[2], lease]).await?;
        for (at, outcome) in [Some("answered"), Some("parked"), None, None].into_iter().enumerate() {
            let sql = "insert into turns (conversation_id, input_seq, input_id, member, door, steps, outcome, size)
                       values ($1, $2, $3, 'ana', 'chat', $4, $5, 0)";
            tx.execute(sql, args![id, at as i64 + 1, inputs[at], if at == 1 { 2 } else { 0 }, outcome]).await?;
        }
        tx.execute("insert into turn_steps values ($1, 3, 0, $2)", args![id, b"state".as_slice()]).await?;
        let sql = "insert into jobs (family, subject, queue, attempts, lease, due_at) values ('turn', $1, 'support', 2, $2, 0)";
        tx.execute(sql, args![id, lease]).await
    });
    filled.await.unwrap();
    old.close().await;

    let new = open(SCHEMA).await;
    let conversation = new.write(async |tx| super::lock(tx, id).await).await.unwrap().unwrap();
    let [parked, running, queued] = &conversation.turns[..] else { panic!("{:?}", conversation.turns) };
    assert_eq!([parked.input_id, running.input_id, queued.input_id], inputs[1..]);
    assert!(matches!((&parked.state, &queued.state), (TurnState::Parked, TurnState::Queued)));
    assert_eq!([parked.steps, parked.shown_steps, running.steps, running.shown_steps], [2, 2, 1, 0]);
    let (_, run) = conversation.leased(lease).unwrap();
    assert_eq!((run.attempt, run.outputs), (2, 5));
    assert_eq!(
        new.read(async |conn| super::steps::states(conn, running.id, 0).await).await.unwrap(),
        [b"state"]
    );
}
