//! Signing keys, created on first use and shared by all replicas through the database.
//!
//! Each purpose has its own keys, so that nothing signed for one passes for another.

mod es256;
mod hmac;

use liaison_types::{Id, random};

pub use self::hmac::HmacKey;
pub use es256::{CurrentKey, Es256};

use crate::{
    args,
    db::{Conn, Db, Error, Result, Row, Tx},
};

#[derive(Debug, Clone, Copy)]
pub struct Purpose(pub &'static str);

#[derive(Clone)]
struct Stored {
    id: Id,
    /// Empty once the key is retired.
    secret: Vec<u8>,
    public: Vec<u8>,
}

impl Stored {
    fn read(row: Row) -> Result<Self> {
        Ok(Self { id: row.get("id")?, secret: row.get("secret")?, public: row.get("public")? })
    }
}

impl Purpose {
    async fn newest(self, conn: &mut Conn) -> Result<Option<Stored>> {
        let sql =
            "SELECT id, secret, public FROM signing_keys WHERE purpose = $1 ORDER BY generation DESC LIMIT 1";
        conn.optional(sql, args![self.0]).await?.map(Stored::read).transpose()
    }

    async fn all(self, conn: &mut Conn) -> Result<Vec<Stored>> {
        let sql = "SELECT id, secret, public FROM signing_keys WHERE purpose = $1 ORDER BY generation DESC";
        conn.all(sql, args![self.0]).await?.into_iter().map(Stored::read).collect()
    }

    /// Of replicas that start together, one stores its key and the others read that.
    async fn newest_or_create(self, db: &Db, generate: fn() -> Result<Stored>) -> Result<Stored> {
        loop {
            if let Some(key) = db.read(async |conn| self.newest(conn).await).await? {
                return Ok(key);
            }
            let key = generate()?;
            db.write(async |tx| self.insert_if_absent(tx, 1, &key).await).await?;
        }
    }

    /// Makes `key` the newest, and forgets the secrets of the others.
    async fn replace(self, tx: &mut Tx, key: &Stored) -> Result<()> {
        let sql = "SELECT COALESCE(MAX(generation), 0) + 1 AS next FROM signing_keys WHERE purpose = $1";
        let next: i64 = tx.one(sql, args![self.0]).await?.get("next")?;
        self.insert_if_absent(tx, next, key).await?;
        let sql = "UPDATE signing_keys SET secret = $3 WHERE purpose = $1 AND generation < $2";
        tx.execute(sql, args![self.0, next, &Vec::new()]).await.map(drop)
    }

    async fn insert_if_absent(self, tx: &mut Tx, generation: i64, key: &Stored) -> Result<()> {
        let sql = "INSERT INTO signing_keys (purpose, generation, id, secret, public, created_at)
                   VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING";
        let now = tx.now();
        tx.execute(sql, args![self.0, generation, key.id, &key.secret, &key.public, now]).await.map(drop)
    }
}

impl HmacKey {
    pub async fn load(db: &Db, purpose: Purpose) -> Result<Self> {
        let generate = || Ok(Stored { id: Id::random(), secret: random::<32>().into(), public: Vec::new() });
        Ok(Self::new(&purpose.newest_or_create(db, generate).await?.secret))
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Internal(format!("a signing key failed: {cause}"))
}
