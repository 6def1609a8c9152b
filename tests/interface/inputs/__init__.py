"""What the scenarios feed the agent. Add to these files, and take nothing away: every release's pins rest on them."""
from pathlib import Path

INPUTS = Path(__file__).parent
