from console.views.audit import AuditFilter, audit_list
from tests.support.runs import define, probe
from tests.support.stores import VIEWER


def test_entries_are_found_by_name_in_any_case_and_paged(context):
    define(context, probe("Ärger"), probe("orders"), probe("old_orders"), tags={"order_id": ["t.id"]})

    def found(**keys):
        return [entry.qpi or entry.subject for entry in audit_list(context, VIEWER, AuditFilter(**keys)).entries]

    assert found(qpi="ärger") == ["Ärger"] and found(qpi="ORDERS") == ["orders"]
    assert found(search="ORDER") == ["old_orders", "orders", "order_id"]
    assert found(search="%") == found(qpi="order") == []
    first = audit_list(context, VIEWER, limit=3)
    rest = audit_list(context, VIEWER, limit=3, page=first.next_page)
    assert first.entries + rest.entries == audit_list(context, VIEWER).entries and rest.next_page is None
