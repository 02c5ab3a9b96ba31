"""From counts to tables and findings, with honest intervals."""
