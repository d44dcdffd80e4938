<?xml version="1.0" encoding="UTF-8"?>
<config>
  <agent>
    <subscribe>
      <task>
        <task_name>warehouse</task_name>
        <message_connection user="agent" password="${env:MQ_PASSWORD}"
                            queue="psp.out.replicator.warehouse">amqp://rabbitmq:5672</message_connection>
        <database_type>postgres</database_type>
        <database_server>postgres</database_server>
        <database_port>5432</database_port>
        <database_user>agent</database_user>
        <database_password>${env:DB_PASSWORD}</database_password>
        <database>mirror</database>
      </task>
    </subscribe>
    <monitor/>
  </agent>
</config>
