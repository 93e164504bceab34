# Deploys the audit to your own Prefect workers, which need label-audit installed. From the repository's root:
#   prefect work-pool create label-audit --type process
#   prefect --no-prompt deploy --prefect-file configs/prefect.yaml --all
#   prefect worker start --pool label-audit
# As it stands it audits the data of `label-audit demo`. For workers whose disks vanish, see the two comments below.
name: label-audit

# Without `pull`, a run works in the folder from which it was deployed. A container lacks that, so name one that it has:
# pull:
#   - prefect.deployments.steps.set_working_directory:
#       directory: /tmp

deployments:
  - name: scheduled  # the config's `name`, by which `label-audit trigger` finds it
    entrypoint: flows.audit.audit_flow
    parameters:
      config: configs/scheduled.toml  # in a container: s3://bucket/audits/scheduled.toml, with all its paths on S3
    work_pool:
      name: label-audit
    schedules:
      - cron: "0 6 * * MON"
        timezone: America/Chicago
    triggers:
      - name: scheduled after retraining
        type: event
        expect: [label-audit.model-retrained]
        match:
          prefect.resource.id: label-audit.scheduled
        parameters:
          predictions:
            __prefect_kind: jinja
            template: "{{ event.payload.get('predictions') or '' }}"
          model:
            __prefect_kind: jinja
            template: "{{ event.payload.get('model') or '' }}"
