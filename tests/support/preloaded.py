"""What each forked `shopkeeper` finds imported already. Nothing here may start a thread."""

import gc
from importlib import import_module

MODULES = (
    "pytest",  # multiprocessing runs the main script's imports again in each child.
    "server.cli.serve",
    "server.cli.chat",
    "server.cli.doctor",
    "store.payments.stripe.provider",
    "google.adk.auth.auth_preprocessor",
    "google.adk.flows.llm_flows.single_flow",
    "google.adk.tools.vertex_ai_search_tool",
    "alembic.command",
    "google.adk.workflow",
    "httpcore",
    "uvicorn.protocols.http.auto",
    "jinja2",
    "psycopg",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
)

gc.disable()
for name in MODULES:
    import_module(name)
gc.freeze()
gc.enable()
