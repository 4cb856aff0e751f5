# One worker on each node that has GPUs. The cluster needs NVIDIA's device plugin and its node labels.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: zkrig-worker
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: zkrig-worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: zkrig-worker
    spec:
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      terminationGracePeriodSeconds: 60
      # Kubernetes would add ZKRIG_POOL_PORT and the like, which are not settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: zkrig
          args:
            - run
            - --url=stratum+ssl://zkrig-pool:3333
            - --no-cpu
            - --key-cache-size=64G
            - --http-host=0.0.0.0
            - --http-port=4067
            - --log-format=json
          env:
            - name: ZKRIG_USER
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: ZKRIG_PASS
              valueFrom:
                secretKeyRef: {name: zkrig, key: worker-token}
            - name: SSL_CERT_FILE
              value: /etc/zkrig/tls/ca.crt
          ports:
            - {name: status, containerPort: 4067}
          # zkrig's own supervisor deals with cards and workers that fail. This is for when it stops answering.
          livenessProbe:
            httpGet: {path: /healthz, port: status}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 10
          resources:
            requests: {cpu: "2", memory: 8Gi}
            # The worker plans within its memory limit. Set the GPUs to the number that each node has.
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: cache, mountPath: /var/lib/zkrig}
            - {name: scratch, mountPath: /var/tmp}
            - {name: roots, mountPath: /etc/zkrig/tls, readOnly: true}
      volumes:
        - name: cache
          emptyDir: {}
        # For the columns of a halo2 proof that do not fit in memory, so it must be on disk.
        - name: scratch
          emptyDir: {}
        - name: roots
          secret:
            secretName: zkrig-tls
            items:
              - {key: ca.crt, path: ca.crt}
