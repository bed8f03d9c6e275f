apiVersion: apps/v1
kind: Deployment
metadata: {name: convert}
spec:
  replicas: 3
  selector:
    matchLabels: {app: convert}
  template:
    metadata:
      labels: {app: convert}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      terminationGracePeriodSeconds: 60
      containers:
        - name: convert
          image: convert:1
          args: ["--metrics=:9464", "--log=json", "--memory=512MiB", "--rejects=/dev/stdout"]
          env:
            - {name: BROKERS, value: "kafka:9092"}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 1Gi}
          livenessProbe:
            httpGet: {path: /healthz, port: 9464}
          readinessProbe:
            httpGet: {path: /readyz, port: 9464}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
