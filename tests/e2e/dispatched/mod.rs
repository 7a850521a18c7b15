//! What becomes of a call that is under way when its caller cancels it, or its worker shuts down.

mod cancelling;
pub mod shutdown;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    harness::{Stack, ToolServer, eventually},
    operations::{DONE, assert_says, pending, reconciling, refund, request, says, told},
};

const UNASKED: &str = "approval = 'never'\n";

/// A server on standard streams, which writes down what it is sent. Its tool `export` answers once `release` exists.
const SCRIPT: &str = r#"
while read -r line; do
  echo "$line" >> received
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  answer() { echo '{"jsonrpc":"2.0","id":'"$id,$1}"; }
  case "$REVISION $line" in
    2026*server/discover*) answer '"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"}' ;;
    2025*'"initialize"'*) answer '"result":{"protocolVersion":"'$REVISION'","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *tools/list*) answer '"result":{"tools":[{"name":"export","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*)
      (until [ -e release ]; do kill -0 $$ || exit; sleep 0.1; done
       answer '"result":{"content":[{"type":"text","text":"Exported"}]}') & ;;
    *) [ -z "$id" ] || answer '"error":{"code":-32601,"message":"No such method"}' ;;
  esac
done
"#;

struct StdioServer {
    folder: TempDir,
    table: String,
}

impl StdioServer {
    fn speaking(revision: &str) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("server.sh"), SCRIPT).unwrap();
        let table = format!(
            "[assistant.default.mcp.local]\ncommand = ['sh', 'server.sh']\ncwd = '{}'\nenv.REVISION = '{revision}'\n{UNASKED}",
            folder.path().display()
        );
        Self { folder, table }
    }

    /// Waits for a message with this method.
    async fn receives(&self, method: &str) -> Value {
        let find = || {
            let lines = std::fs::read_to_string(self.folder.path().join("received")).unwrap_or_default();
            lines.lines().flat_map(serde_json::from_str::<Value>).find(|message| message["method"] == method)
        };
        eventually(method, async || find().is_some()).await;
        find().unwrap()
    }

    fn release(&self) {
        std::fs::write(self.folder.path().join("release"), "").unwrap();
    }
}
