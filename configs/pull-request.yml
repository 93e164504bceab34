# A GitHub Actions workflow that shows a pull request's verdict, its blocking labels and its change against main.
# Copy it to .github/workflows/. It expects audit.toml at the top of the repository, and the files that it names beside it.
name: Label audit
on: pull_request

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.base_ref }}
          path: deployed
      # Install label-audit here, and fetch or make both models' predictions if they are not in the repository.
      - run: >
          label-audit run audit.toml --model "$GITHUB_SHA" --baseline-config deployed/audit.toml
          --no-publish --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: audit
          path: reports/
