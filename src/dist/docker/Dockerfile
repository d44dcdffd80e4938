# Untested. From the checkout's root: docker build -f src/dist/docker/Dockerfile -t converge .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mvn -B -q -Dquick -Pdist -Dmaven.test.skip package \
 && mkdir /converge \
 && tar -xzf src/dist/target/converge-*.tar.gz -C /converge --strip-components=1

FROM eclipse-temurin:17-jre
COPY --from=build /converge /opt/converge
WORKDIR /opt/converge
RUN useradd --system --uid 10001 --home-dir /opt/converge/data converge \
 && install -d -o converge -g converge -m 750 data logs
USER converge
VOLUME /opt/converge/data
ENTRYPOINT ["/opt/converge/bin/agent"]
CMD ["run"]
