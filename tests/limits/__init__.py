"""The worst input that each limit allows. docs/faults.md describes the suite."""
