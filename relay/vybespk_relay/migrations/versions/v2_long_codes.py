"""Each sign-in mail also has a long code."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("codes", sa.Column("long_code_hash", sa.Text))
    op.create_index("ix_codes_email", "codes", ["email"])
