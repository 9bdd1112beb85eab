# Copy to .github/workflows/. Write TRAINREPORT_REPO below, and put your training in the marked step.
name: Training review
on: pull_request
permissions:
  contents: read
  pull-requests: write
env:
  # Not from `vars`, which a pull request from a fork may not get.
  TRAINREPORT_REPO: https://git.example.com/team/trainreport.git
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install "trainreport @ git+$TRAINREPORT_REPO"
      - name: Train, or fetch the logs, into runs/main/ and runs/pr/
        run: make runs
      - run: trainreport review --logdir runs --baseline 'main/*' --candidate 'pr/*' --fail-on regression
      - name: Attach the page
        if: ${{ !cancelled() && hashFiles('reports/review.html') != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: review
          path: reports/review.html
      - name: Show the verdict on the job's page
        if: ${{ !cancelled() && hashFiles('reports/review.md') != '' }}
        run: cat reports/review.md >> "$GITHUB_STEP_SUMMARY"
      - name: Post the verdict
        # A fork's token, and Dependabot's, may not comment.
        if: >-
          ${{ !cancelled() && hashFiles('reports/review.md') != '' && github.actor != 'dependabot[bot]'
          && github.event.pull_request.head.repo.full_name == github.repository }}
        run: gh pr comment "$NUMBER" --body-file reports/review.md
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
