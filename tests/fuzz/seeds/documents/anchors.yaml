# A comment.
base: &base {p: 0x1f, q: [yes, ~, 1e3, "\e", '010']}
more:
  <<: *base
  text: |
    two
    lines
---
- !!str 1_000
