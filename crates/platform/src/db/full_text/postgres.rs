//! The GIN index. PostgreSQL takes deleted entries out of it when it vacuums.

/// The planner sees neither the query nor the limit, for some of which it would read the whole table.
pub(super) const LOOK_UP: &str = "WITH found AS MATERIALIZED (
        SELECT subject, part, created_at FROM search_entries
        WHERE array_to_tsvector(string_to_array(tokens, ' ')) @@ (SELECT CAST($1 AS tsquery))
          AND scope = $2 AND terms LIKE $3
    ) SELECT subject, part, created_at FROM found LIMIT $4";
