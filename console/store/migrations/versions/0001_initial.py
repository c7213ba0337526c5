"""The first format. It names no code of the store's, so it stays as it is when the tables change."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TIME = sa.DateTime(timezone=True)

_QUALITY_SIGNALS = """CREATE VIEW quality_signals AS
SELECT q.name AS qpi, COALESCE(x.table_name, q.dataset, q.name) AS dataset, x.name AS signal, x.kind,
       x.column_name, x.segment, x.value, x.threshold,
       COALESCE(x.expected_low, x.limit_low) AS threshold_low,
       COALESCE(x.expected_high, x.limit_high) AS threshold_high,
       x.outcome AS status, x.failed_rows, x.total_rows, r.batch, r.run_time AS checked_at, r.counts AS scored
FROM rule_results x JOIN runs r ON r.id = x.run_id JOIN qpis q ON q.id = r.qpi_id"""

_APPEND_ONLY = {
    "sqlite": [
        f"CREATE TRIGGER audit_log_no_{verb} BEFORE {verb} ON audit_log "
        "BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION audit_log_refuse() RETURNS trigger LANGUAGE plpgsql "
        "AS $$ BEGIN RAISE 'The audit log is append-only.'; END $$",
        "CREATE TRIGGER audit_log_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log "
        "EXECUTE FUNCTION audit_log_refuse()",
    ],
}


def upgrade() -> None:
    op.create_table(
        "audit_log",
        sa.Column("id", ID, nullable=False),
        sa.Column("time", TIME, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("qpi", sa.Text),
        sa.Column("subject", sa.Text),
        sa.Column("before", sa.Text),
        sa.Column("after", sa.Text),
        sa.PrimaryKeyConstraint("id", name="audit_log_pkey"),
        sqlite_autoincrement=True,
    )
    op.create_index("audit_log_by_action", "audit_log", ["action"])
    op.create_index("audit_log_by_actor", "audit_log", ["actor"])
    op.create_index("audit_log_by_qpi", "audit_log", ["qpi"])
    op.create_index("audit_log_by_time", "audit_log", ["time"])
    op.create_table(
        "failed_sign_ins",
        sa.Column("id", ID, nullable=False),
        sa.Column("name_key", sa.Text, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("time", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="failed_sign_ins_pkey"),
        sqlite_autoincrement=True,
    )
    op.create_index("failed_sign_ins_by_name_key", "failed_sign_ins", ["name_key"])
    op.create_index("failed_sign_ins_by_time", "failed_sign_ins", ["time"])
    op.create_table(
        "flows",
        sa.Column("name_key", sa.Text, nullable=False),
        sa.Column("completed_at", TIME, nullable=False),
        sa.Column("reported_by", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name_key", name="flows_pkey"),
    )
    op.create_table(
        "library",
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.CheckConstraint("kind IN ('tag', 'snippet')", name="known_kind"),
        sa.PrimaryKeyConstraint("kind", "name", name="library_pkey"),
    )
    op.create_table(
        "lineage_events",
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("seen_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="lineage_events_pkey"),
    )
    op.create_table(
        "qpis",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("name_key", sa.Text, nullable=False),
        sa.Column("definition", sa.Text, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("updated_at", TIME, nullable=False),
        sa.Column("updated_by", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("sort_order", sa.BigInteger(), nullable=False),
        sa.Column("owner", sa.Text),
        sa.Column("warehouse", sa.Text, nullable=False),
        sa.Column("dataset", sa.Text),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("external", sa.Boolean(), nullable=False),
        sa.Column("schedule_words", sa.Text, nullable=False),
        sa.Column("paused_until", TIME),
        sa.Column("check_digest", sa.Text, nullable=False),
        sa.Column("next_run_at", TIME),
        sa.Column("stale_at", TIME),
        sa.Column("owed_run", sa.Text),
        sa.PrimaryKeyConstraint("id", name="qpis_pkey"),
        sa.UniqueConstraint("name_key", name="qpis_name_key_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("qpis_by_next_run_at", "qpis", ["next_run_at"])
    op.create_index("qpis_by_stale_at", "qpis", ["stale_at"])
    op.create_table(
        "tokens",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("name_key", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("used_at", TIME),
        sa.Column("expires_at", TIME),
        sa.CheckConstraint("role IN ('viewer', 'pipeline', 'admin')", name="known_role"),
        sa.PrimaryKeyConstraint("id", name="tokens_pkey"),
        sa.UniqueConstraint("name_key", name="tokens_name_key_key"),
        sa.UniqueConstraint("secret_hash", name="tokens_secret_hash_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "users",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("name_key", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("password_hash", sa.Text),
        sa.Column("issuer", sa.Text),
        sa.Column("subject", sa.Text),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("signed_in_at", TIME),
        sa.CheckConstraint("role IN ('viewer', 'admin')", name="known_role"),
        sa.PrimaryKeyConstraint("id", name="users_pkey"),
        sa.UniqueConstraint("issuer", "subject", name="users_issuer_subject_key"),
        sa.UniqueConstraint("name_key", name="users_name_key_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("resident", sa.Boolean(), nullable=False),
        sa.Column("started_at", TIME, nullable=False),
        sa.Column("seen_at", TIME, nullable=False),
        sa.Column("stopped", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="workers_pkey"),
    )
    op.create_table(
        "baseline_marks",
        sa.Column("id", ID, nullable=False),
        sa.Column("qpi_id", ID, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("marked_by", sa.Text, nullable=False),
        sa.Column("marked_at", TIME, nullable=False),
        sa.CheckConstraint("kind IN ('new_normal', 'expected_day')", name="known_kind"),
        sa.ForeignKeyConstraint(["qpi_id"], ["qpis.id"], name="baseline_marks_qpi_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="baseline_marks_pkey"),
        sa.UniqueConstraint("qpi_id", "kind", "day", name="baseline_marks_qpi_id_kind_day_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "dependencies",
        sa.Column("qpi_id", ID, nullable=False),
        sa.Column("trigger", sa.Text, nullable=False),
        sa.Column("name_key", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(["qpi_id"], ["qpis.id"], name="dependencies_qpi_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("qpi_id", "trigger", "name_key", name="dependencies_pkey"),
    )
    op.create_index("dependencies_by_name_key", "dependencies", ["name_key"])
    op.create_table(
        "incidents",
        sa.Column("id", ID, nullable=False),
        sa.Column("uid", sa.Text, nullable=False),
        sa.Column("qpi_id", ID, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("severity", sa.Text, nullable=False),
        sa.Column("owner", sa.Text),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("opened_at", TIME, nullable=False),
        sa.Column("updated_at", TIME, nullable=False),
        sa.Column("acknowledged_by", sa.Text),
        sa.Column("snoozed_until", TIME),
        sa.Column("resolved_at", TIME),
        sa.Column("resolved_by", sa.Text),
        sa.Column("failed_runs", sa.Integer(), nullable=False),
        sa.Column("notified_at_runs", sa.Integer(), nullable=False),
        sa.Column("failing", sa.Text, nullable=False),
        sa.Column("told", sa.Text, nullable=False),
        sa.Column("flapping", sa.Boolean(), nullable=False),
        sa.Column("passes", sa.Integer(), nullable=False),
        sa.Column("tell_at", TIME),
        sa.CheckConstraint("(status = 'resolved') = (resolved_at IS NOT NULL)", name="resolved_has_time"),
        sa.CheckConstraint("status IN ('open', 'acknowledged', 'resolved')", name="known_status"),
        sa.ForeignKeyConstraint(["qpi_id"], ["qpis.id"], name="incidents_qpi_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="incidents_pkey"),
        sqlite_autoincrement=True,
    )
    op.create_index("incidents_by_opened_at", "incidents", ["opened_at"])
    op.create_index("incidents_by_qpi_id", "incidents", ["qpi_id"])
    op.create_index("incidents_by_tell_at", "incidents", ["tell_at"])
    op.create_index(
        "incidents_one_unresolved",
        "incidents",
        ["qpi_id"],
        unique=True,
        sqlite_where=sa.text("resolved_at IS NULL"),
        postgresql_where=sa.text("resolved_at IS NULL"),
    )
    op.create_table(
        "known_rows",
        sa.Column("id", ID, nullable=False),
        sa.Column("qpi_id", ID, nullable=False),
        sa.Column("rule", sa.Text, nullable=False),
        sa.Column("row_keys", sa.Text, nullable=False),
        sa.Column("row_count", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("accepted_by", sa.Text, nullable=False),
        sa.Column("accepted_at", TIME, nullable=False),
        sa.Column("expires_at", TIME),
        sa.ForeignKeyConstraint(["qpi_id"], ["qpis.id"], name="known_rows_qpi_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="known_rows_pkey"),
        sqlite_autoincrement=True,
    )
    op.create_index("known_rows_by_qpi_id", "known_rows", ["qpi_id"])
    op.create_table(
        "markers",
        sa.Column("qpi_id", ID, autoincrement=False, nullable=False),
        sa.Column("value", sa.Text),
        sa.Column("held", sa.Text),
        sa.Column("moved_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["qpi_id"], ["qpis.id"], name="markers_qpi_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("qpi_id", name="markers_pkey"),
    )
    op.create_table(
        "measurements",
        sa.Column("qpi_id", ID, nullable=False),
        sa.Column("series", sa.Text, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("segment", sa.Text, nullable=False),
        sa.Column("value", sa.Double),
        sa.Column("detail", sa.Text),
        sa.ForeignKeyConstraint(["qpi_id"], ["qpis.id"], name="measurements_qpi_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("qpi_id", "series", "at", "digest", name="measurements_pkey"),
    )
    op.create_table(
        "one_time_links",
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("user_id", ID),
        sa.Column("expires_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="one_time_links_user_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("secret_hash", name="one_time_links_pkey"),
    )
    op.create_table(
        "profiles",
        sa.Column("qpi_id", ID, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("row_count", sa.BigInteger(), nullable=False),
        sa.Column("column_profiles", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(["qpi_id"], ["qpis.id"], name="profiles_qpi_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("qpi_id", "day", name="profiles_pkey"),
    )
    op.create_table(
        "runs",
        sa.Column("id", ID, nullable=False),
        sa.Column("qpi_id", ID, nullable=False),
        sa.Column("run_time", TIME, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text),
        sa.Column("counts", sa.Boolean(), nullable=False),
        sa.Column("trigger", sa.Text, nullable=False),
        sa.Column("requested_by", sa.Text),
        sa.Column("reserved_for", sa.Text),
        sa.Column("worker_id", sa.Text),
        sa.Column("claim", sa.Text),
        sa.Column("warehouse", sa.Text),
        sa.Column("queued_at", TIME, nullable=False),
        sa.Column("started_at", TIME),
        sa.Column("finished_at", TIME),
        sa.Column("terminated_by", sa.Text),
        sa.Column("mode", sa.Text),
        sa.Column("skip_scoring", sa.Boolean(), nullable=False),
        sa.Column("bounds", sa.Text),
        sa.Column("check_digest", sa.Text),
        sa.Column("batch", sa.Text),
        sa.Column("score", sa.Double),
        sa.Column("value", sa.Text),
        sa.Column("message", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("records", sa.Text),
        sa.CheckConstraint("(outcome IS NOT NULL) = (state IN ('completed', 'failed'))", name="outcome_when_finished"),
        sa.CheckConstraint("outcome IN ('pass', 'warning', 'fail', 'error', 'info')", name="known_outcome"),
        sa.CheckConstraint("state <> 'failed' OR outcome = 'error'", name="failed_is_error"),
        sa.CheckConstraint(
            "state <> 'running' OR (claim IS NOT NULL AND worker_id IS NOT NULL)", name="running_is_claimed"
        ),
        sa.CheckConstraint("state IN ('queued', 'running', 'completed', 'failed', 'skipped')", name="known_state"),
        sa.CheckConstraint("terminated_by IS NULL OR outcome = 'error'", name="terminated_is_error"),
        sa.ForeignKeyConstraint(["qpi_id"], ["qpis.id"], name="runs_qpi_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="runs_pkey"),
        sa.UniqueConstraint("qpi_id", "run_time", name="runs_qpi_id_run_time_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("runs_by_run_time", "runs", ["run_time"])
    op.create_index(
        "runs_incomplete",
        "runs",
        ["qpi_id", "state", "run_time"],
        sqlite_where=sa.text("state IN ('queued', 'running', 'failed')"),
        postgresql_where=sa.text("state IN ('queued', 'running', 'failed')"),
    )
    op.create_index(
        "runs_one_live",
        "runs",
        ["qpi_id"],
        unique=True,
        sqlite_where=sa.text("state IN ('queued', 'running')"),
        postgresql_where=sa.text("state IN ('queued', 'running')"),
    )
    op.create_index(
        "runs_results",
        "runs",
        ["qpi_id", "run_time", "outcome", "score", "counts"],
        sqlite_where=sa.text("counts = 1 AND outcome IS NOT NULL"),
        postgresql_where=sa.text("counts AND outcome IS NOT NULL"),
    )
    op.create_index(
        "runs_not_passed",
        "runs",
        ["run_time", "id", "outcome"],
        sqlite_where=sa.text("outcome IN ('fail', 'error', 'warning', 'info')"),
        postgresql_where=sa.text("outcome IN ('fail', 'error', 'warning', 'info')"),
    )
    op.create_index(
        "runs_skipped",
        "runs",
        ["run_time", "qpi_id"],
        sqlite_where=sa.text("state IN ('skipped')"),
        postgresql_where=sa.text("state IN ('skipped')"),
    )
    op.create_table(
        "sign_ins",
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("user_id", ID, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("expires_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="sign_ins_user_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("secret_hash", name="sign_ins_pkey"),
    )
    op.create_index("sign_ins_by_user_id", "sign_ins", ["user_id"])
    op.create_table(
        "alerts",
        sa.Column("id", ID, nullable=False),
        sa.Column("uid", sa.Text, nullable=False),
        sa.Column("qpi", sa.Text, nullable=False),
        sa.Column("incident_id", ID),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("payload", sa.Text, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("next_attempt_at", TIME),
        sa.Column("claim", sa.Text),
        sa.Column("claimed_until", TIME),
        sa.Column("sent_at", TIME),
        sa.Column("rejected", sa.Boolean(), nullable=False),
        sa.Column("error", sa.Text),
        sa.ForeignKeyConstraint(["incident_id"], ["incidents.id"], name="alerts_incident_id_fkey", ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name="alerts_pkey"),
        sa.UniqueConstraint("uid", name="alerts_uid_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("alerts_by_incident_id", "alerts", ["incident_id"])
    op.create_index(
        "alerts_waiting",
        "alerts",
        ["channel", "id"],
        sqlite_where=sa.text("next_attempt_at IS NOT NULL"),
        postgresql_where=sa.text("next_attempt_at IS NOT NULL"),
    )
    op.create_table(
        "incident_events",
        sa.Column("id", ID, nullable=False),
        sa.Column("incident_id", ID, nullable=False),
        sa.Column("time", TIME, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("actor", sa.Text),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("run_time", TIME),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incidents.id"], name="incident_events_incident_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="incident_events_pkey"),
        sqlite_autoincrement=True,
    )
    op.create_index("incident_events_by_incident_id", "incident_events", ["incident_id"])
    op.create_table(
        "rule_results",
        sa.Column("run_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("table_name", sa.Text),
        sa.Column("column_name", sa.Text),
        sa.Column("segment", sa.Text),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("value", sa.Double),
        sa.Column("measured", sa.Double),
        sa.Column("score", sa.Double),
        sa.Column("unit", sa.Text, nullable=False),
        sa.Column("failed_rows", sa.BigInteger()),
        sa.Column("known_rows", sa.BigInteger()),
        sa.Column("total_rows", sa.BigInteger()),
        sa.Column("expected_low", sa.Double),
        sa.Column("expected_high", sa.Double),
        sa.Column("limit_low", sa.Double),
        sa.Column("limit_high", sa.Double),
        sa.Column("warn_limit_low", sa.Double),
        sa.Column("warn_limit_high", sa.Double),
        sa.Column("threshold", sa.Text),
        sa.Column("tells_consumers", sa.Boolean(), nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="rule_results_run_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "position", name="rule_results_pkey"),
    )
    op.create_table(
        "run_sql",
        sa.Column("run_id", ID, autoincrement=False, nullable=False),
        sa.Column("statements", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="run_sql_run_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", name="run_sql_pkey"),
    )
    op.create_table(
        "samples",
        sa.Column("run_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("rule", sa.Text, nullable=False),
        sa.Column("table_name", sa.Text),
        sa.Column("sql", sa.Text, nullable=False),
        sa.Column("rows", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="samples_run_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "position", name="samples_pkey"),
    )

    for statement in (_QUALITY_SIGNALS, *_APPEND_ONLY[op.get_bind().dialect.name]):
        op.execute(statement)
