apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - pool.yaml
  - worker.yaml
# Where you pushed the image of configs/Dockerfile.
images:
  - name: zkrig
    newName: registry.example/zkrig
    newTag: 0.1.0
