# Warms a bucket with an indexed Job. The image holds gpukern, NVRTC, libcurl and your kernels; the secret holds
# AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION. No pod needs a GPU.
#
#   kubectl apply -f kubernetes.yaml && kubectl wait --for=condition=complete --timeout=2h job/gpukern-warm
#   gpukern warm --arch 80-90 --remote s3://my-bucket/kernels --no-compile -o app.gpkb
apiVersion: batch/v1
kind: Job
metadata:
  name: gpukern-warm
spec:
  completionMode: Indexed
  completions: 8  # The N of --shard, below.
  parallelism: 8
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: warm
          image: registry.example.com/my-kernels:latest
          workingDir: /kernels
          command: [gpukern, warm, --arch, 80-90, --push, --shard, $(SHARD)/8]
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - {name: GPUKERN_REMOTE, value: "s3://my-bucket/kernels"}
            - {name: GPUKERN_CACHE_DIR, value: /tmp/gpukern}
          envFrom:
            - secretRef: {name: gpukern-remote}
          resources:
            limits: {cpu: 8, memory: 16Gi}  # gpukern starts as many workers as these allow.
