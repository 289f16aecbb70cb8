version: 2
updates:
  - package-ecosystem: npm
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      minor:
        update-types: [minor, patch]
  - package-ecosystem: github-actions
    directories: [/, /examples/workflows]
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
