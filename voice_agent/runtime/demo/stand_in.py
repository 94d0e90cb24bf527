"""The tour's agent. It changes nothing, and says so."""

import sys

if __name__ == "__main__":
    print("Vybespk's stand-in agent is ready.")
    for prompt in sys.stdin:
        print(
            f"I am only a stand-in, but your {len(prompt.split())} words arrived. A real agent would now do the work."
        )
