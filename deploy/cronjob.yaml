# A nightly summary of the logs that a Kubeflow Tensorboard shows with `logspath: pvc://training-logs/runs`.
# Apply it in that claim's namespace. Build the image from deploy/Dockerfile. Needs Kubernetes 1.26 or later.
apiVersion: v1
kind: ConfigMap
metadata:
  name: trainreport
data:
  config.yaml: |
    logdir: pvc://training-logs/runs
    mounts:
      training-logs: /logs
    outdir: /reports
    # notify: ${NOTIFY_URL}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: trainreport-reports
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: trainreport-nightly
spec:
  schedule: "30 2 * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600 # A night that was missed is made up until the morning.
  jobTemplate:
    spec:
      activeDeadlineSeconds: 14400 # With Forbid, a pod that is stuck would block every later night.
      backoffLimit: 1
      podFailurePolicy:
        rules:
          # Status 1 comes after the digest was sent, so another try would send it twice.
          - action: FailJob
            onExitCodes: { containerName: trainreport, operator: In, values: [1] }
      template:
        metadata:
          annotations:
            sidecar.istio.io/inject: "false" # A sidecar would keep the job from finishing.
        spec:
          restartPolicy: Never
          # A ReadWriteOnce claim attaches to one node. While a notebook holds it, add a pod affinity to that notebook.
          securityContext:
            runAsUser: 1000
            runAsGroup: 100
            fsGroup: 100
          containers:
            - name: trainreport
              image: trainreport:latest # Or the name that you pushed it under.
              imagePullPolicy: IfNotPresent
              args: [nightly, --config, /config/config.yaml, --cores, "2"]
              envFrom:
                - secretRef:
                    name: trainreport
                    optional: true
              resources:
                requests: { cpu: "2", memory: 2Gi }
                limits: { memory: 4Gi }
              volumeMounts:
                - { name: logs, mountPath: /logs, readOnly: true }
                - { name: reports, mountPath: /reports }
                - { name: config, mountPath: /config, readOnly: true }
          volumes:
            - name: logs
              persistentVolumeClaim: { claimName: training-logs, readOnly: true }
            - name: reports
              persistentVolumeClaim: { claimName: trainreport-reports }
            - name: config
              configMap: { name: trainreport }
