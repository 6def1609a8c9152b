expires: 2001-01-01T00:00:00Z
metadata:
  labels: {example.com/old: "yes"}
