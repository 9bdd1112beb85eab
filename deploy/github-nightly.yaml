# Copy to .github/workflows/. Set the variables LOGDIR (such as s3://bucket/runs) and TRAINREPORT_REPO (a git URL).
# The secret NOTIFY_URL, an Apprise address, is optional.
name: Nightly training summary
on:
  schedule:
    - cron: "30 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: trainreport-nightly
jobs:
  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    env:
      LOGDIR: ${{ vars.LOGDIR }}
      TRAINREPORT_REPO: ${{ vars.TRAINREPORT_REPO }}
    steps:
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install "trainreport[s3,notify] @ git+$TRAINREPORT_REPO"
      - name: Fetch the earlier nights
        uses: actions/cache/restore@v6
        with:
          path: reports
          key: trainreport-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: trainreport-
      - name: Build and send
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          NOTIFY_URL: ${{ secrets.NOTIFY_URL }}
        run: |
          night=$(date +%F) status=0
          trainreport nightly --logdir "$LOGDIR" --date "$night" --set "notify=${NOTIFY_URL:+\${NOTIFY_URL\}}" || status=$?
          if [ "$status" -le 1 ]; then cat "reports/nightly/$night.md" >> "$GITHUB_STEP_SUMMARY"; fi
          exit "$status"
      - name: Keep tonight, even if its delivery failed
        if: always()
        uses: actions/cache/save@v6
        with:
          path: reports
          key: trainreport-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: nightly
          path: reports/nightly
