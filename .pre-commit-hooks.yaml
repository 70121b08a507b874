- id: pivot-validator
  name: Check the pivots of USD assets
  description: Fails when a changed asset needs attention. List payloads and other parts under `exclude`.
  entry: pivot-validator validate --no-video --strict
  language: python
  files: (?i)\.usd[acz]?$
  require_serial: true
